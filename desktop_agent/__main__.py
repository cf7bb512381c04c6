from desktop_agent.cli import main

main()
