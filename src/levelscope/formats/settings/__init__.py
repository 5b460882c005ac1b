"""What a user states in TOML: side files, rules to check, and goals."""
