"""The baseline: XGBoost on plain measures of each building."""
