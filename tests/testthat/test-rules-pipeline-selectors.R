test_rules(selector_cases())
