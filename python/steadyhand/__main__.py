from steadyhand.cli.main import main

main()
