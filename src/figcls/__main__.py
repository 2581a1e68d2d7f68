from figcls.cli import main

main()
