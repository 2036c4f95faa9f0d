from idlint.cli import main

main()
