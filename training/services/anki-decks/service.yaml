about: A pupil's Anki flash cards
pip: [mousetail==0.1.5, "mcp<2"]
setup: HOME="$ROOT" python "$HERE/seed.py"
servers:
  # no keyring and no credentials, so nothing can be synced
  anki: HOME="$ROOT" PYTHON_KEYRING_BACKEND=keyring.backends.null.Keyring exec mousetail
