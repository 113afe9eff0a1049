"""How well trees do on rows that they were not grown on."""
