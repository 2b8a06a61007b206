from deogen.cli import main

main()
