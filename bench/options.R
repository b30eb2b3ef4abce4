# A script's command line: the words that are `wanted`, and options of the form --name=value.

arguments <- commandArgs(trailingOnly = TRUE)
wanted <- arguments[!startsWith(arguments, "--")]

option <- function(name, default) {
  given <- arguments[startsWith(arguments, paste0("--", name, "="))]
  if (length(given) == 0) default else sub("^[^=]*=", "", given[1])
}
