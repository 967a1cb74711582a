"""Village styles from overhead imagery."""
