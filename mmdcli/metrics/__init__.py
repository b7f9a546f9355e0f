"""Turn a period into a vector of named measures, which the gate forecasts."""
