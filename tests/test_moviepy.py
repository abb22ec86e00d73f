"""`make test-oldest` installs MoviePy apart from the other packages, and runs this file with it."""

from importlib.util import find_spec

import gymnasium
import imageio_ffmpeg
import pytest

import fortress_env
from tests.helpers import make

pytestmark = pytest.mark.skipif(not find_spec("moviepy"), reason="`make test-oldest` runs this")


def test_record_video(tmp_path):
    env = gymnasium.wrappers.RecordVideo(make(render_mode="rgb_array"), str(tmp_path / "videos"))
    env.reset(options={"deal": 2})
    for action in fortress_env.solve(2).actions[:3]:
        env.step(action)
    env.close()
    (video,) = (tmp_path / "videos").glob("*.mp4")
    about, *frames = imageio_ffmpeg.read_frames(str(video))
    assert (about["size"], len(frames)) == ((896, 672), 4)
