from rsta.cli.main import main

main()
