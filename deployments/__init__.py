"""Where flows run: servers, work pools, deployments, schedules and automations."""
