test_rules(option_cases())
