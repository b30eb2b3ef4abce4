test_rules(step_cases())
