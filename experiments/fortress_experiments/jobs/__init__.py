"""Jobs over lists of deals: where they run, and the files that they write as they go."""
