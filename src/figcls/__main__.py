from figcls.commands import main

main()
