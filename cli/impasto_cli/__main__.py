from impasto_cli.main import main

main()
