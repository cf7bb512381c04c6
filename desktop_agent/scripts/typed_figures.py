from desktop_agent.scripts.standstill import Finding


def typed_figures(*a: object) -> list[Finding]:
    return []
