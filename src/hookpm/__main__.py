from hookpm.cli.main import main

main()
