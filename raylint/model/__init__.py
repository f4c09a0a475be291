"""What raylint knows about a project, as frozen data. Imports nothing else of raylint."""
