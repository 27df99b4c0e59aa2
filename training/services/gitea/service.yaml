about: Gitea (MIT), a code forge, through the issue, pull request and repository operations of its own OpenAPI document.
conda: [gitea=1.25.5]
programs: [git, curl]
setup: bash "$HERE/seed.sh"
servers:
  gitea: exec rsta serve --config "$ROOT/rsta.yaml"
