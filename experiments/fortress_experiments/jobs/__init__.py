"""Work over lists of deals: where it runs, and the files that it writes as it goes."""
