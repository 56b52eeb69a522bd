"""What every layer uses and no user imports: checks, errors, files, identities and text."""
