"""Compiles a helper only as far as a kernel needs it, which takes a third off the first run.

Numba would optimize each one with all that it calls, and make machine code of it that nothing ever runs.
It has no public way in. The names used here are why pyproject.toml caps its version.
"""

from types import SimpleNamespace
from typing import Any

from numba.core import codegen, compiler

_NO_MACHINE_CODE = SimpleNamespace(set_env=lambda name, environment: None)


class _OnlyForLinking(codegen.JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        return _NO_MACHINE_CODE if self._finalized else self._codegen

    def _optimize_final_module(self) -> None:
        """The kernel's own optimization covers it."""

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0  # as for any function without a wrapper for Python


class HelperCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _OnlyForLinking(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()
