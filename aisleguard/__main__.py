from aisleguard.cli import main

main()
