# Lists the authors and licences of a release's crates in its inst/AUTHORS.
# Usage: Rscript tools/release-authors.R CARGO_METADATA.json PACKAGE_FOLDER

arguments <- commandArgs(trailingOnly = TRUE)
crates <- jsonlite::fromJSON(arguments[1])$packages
crates <- crates[!is.na(crates$source), ]
authors <- vapply(crates$authors, function(names) toString(sub(" *<.*", "", names)), "")
authors <- ifelse(nzchar(authors), authors, paste("the authors of", crates$name))

writeLines(
  c(
    "src/rust/vendor.tar.xz holds these Rust crates, each with its own licence files.",
    sprintf("\n%s %s (%s)\n  %s", crates$name, crates$version, crates$license, authors)
  ),
  file.path(arguments[2], "inst", "AUTHORS")
)
cat(
  "Copyright: The Rust crates that are included are listed, with their authors\n",
  "    and licences, in the file AUTHORS.\n",
  sep = "", file = file.path(arguments[2], "DESCRIPTION"), append = TRUE
)
