from bnkit.cli import main

main()
