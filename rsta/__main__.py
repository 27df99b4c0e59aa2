from rsta.frontends.cli.main import main

main()
