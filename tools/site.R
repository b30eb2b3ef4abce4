# Builds the website into site/, from the root. It needs pkgdown, and smelt installed.

# The examples share a process, so one that attached caret would hide smelt from the later ones.
library(caret)
pkgdown::build_site(install = FALSE, new_process = FALSE, preview = FALSE)

# The README links to these pages by their places in the source.
for (page in Sys.glob("docs/*.md")) {
  title <- sub("^# ", "", readLines(page, 1))
  format <- rmarkdown::html_vignette(pandoc_args = c("--metadata", paste0("pagetitle=", title)))
  rmarkdown::render(page, format, output_dir = "site/docs", quiet = TRUE)
}
home <- readLines("site/index.html")
writeLines(gsub('"vignettes/([a-z-]+)[.]Rmd"', '"articles/\\1.html"', home), "site/index.html")
