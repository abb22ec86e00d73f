"""Playing agents on deals, and scoring them against the solver."""
