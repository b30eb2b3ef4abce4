# The folder that predictions go to. Only files that smelt wrote are ever replaced, and a folder
# that exists stays the same folder, with its permissions and the links to it.

# The absolute form of `path`, whose parent then exists.
output_folder <- function(path) {
  check_that(is_string(path) && nzchar(path), path, "the path of a folder for the result", "path")
  if (grepl("^[[:alpha:]][[:alnum:]+.-]+:/", path)) {
    path <- path_of_uri(path)
  }
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  if (dir.exists(path)) {
    return(absolute_path(path))
  }
  folder <- file.path(absolute_path(dirname(path)), basename(path))
  if (file.exists(folder) || is_link(folder)) {
    stop_argument("{.file {path}} exists, but is not a folder.", arg = "path")
  }
  folder
}

path_of_uri <- function(uri) {
  path <- sub("^file:(//(localhost)?)?(/(?=[A-Z]:))?", "", uri, ignore.case = TRUE, perl = TRUE)
  if (!grepl("^(/|[[:alpha:]]:)", path)) {
    stop_argument(
      c(
        "{.arg path} must be a local folder, not {.val {uri}}.",
        i = "Write to a local folder, and copy it with {.fn arrow::copy_files}."
      ),
      arg = "path"
    )
  }
  # A percent sign that starts no escape stands for itself.
  utils::URLdecode(gsub("%(?![[:xdigit:]]{2})", "%25", path, perl = TRUE))
}

absolute_path <- function(path) {
  normalizePath(path, winslash = "/", mustWork = FALSE)
}

is_link <- function(path) {
  !Sys.readlink(path) %in% c("", NA)
}

folder_entries <- function(folder) {
  list.files(folder, all.files = TRUE, no.. = TRUE)
}

# The names of the earlier results in `folder`. It is an error if the folder holds anything else.
replaceable_parts <- function(folder, inputs, overwrite) {
  if (any(startsWith(absolute_path(as.character(inputs)), sub("/?$", "/", folder)))) {
    stop_argument(
      c("{.file {folder}} holds the data that are being read.", i = "Write to another folder."),
      arg = "path"
    )
  }
  held <- setdiff(folder_entries(folder), basename(drafts_of(folder)))
  foreign <- held[!vapply(file.path(folder, held), is_own_part, TRUE)]
  if (length(foreign) > 0) {
    stop_argument(
      c(
        "{.file {folder}} holds {.file {foreign}}, which smelt did not write there.",
        i = "Write to a new or empty folder."
      ),
      arg = "path"
    )
  }
  if (length(held) > 0 && !overwrite) {
    stop_argument(
      c(
        "{.file {folder}} already holds results.",
        i = "Set {.code overwrite = TRUE} to replace them."
      ),
      arg = "path"
    )
  }
  held
}

part_name <- function(number) {
  sprintf("part-%06d.parquet", number)
}

is_part_name <- function(name) {
  grepl("^part-[0-9]{6,}[.]parquet$", name)
}

# Each file carries this in its metadata. Arrow copies metadata into the files that users derive
# from ours, so the mark also says which file it belongs to.
part_mark <- function(name, schema) {
  paste(name, "with", schema$num_fields, "columns")
}

is_own_part <- function(file) {
  if (!is_part_name(basename(file)) || is_link(file) || dir.exists(file)) {
    return(FALSE)
  }
  input <- arrow::ReadableFile$create(file)
  on.exit(input$close())
  schema <- tryCatch(arrow::ParquetFileReader$create(input)$GetSchema(), error = function(e) NULL)
  !is.null(schema) && identical(schema$metadata[["smelt"]], part_mark(basename(file), schema))
}

# A draft is a hidden folder, which readers of Datasets pass over. It lies inside a folder that
# exists, and beside one that does not exist yet.
draft_prefix <- function(folder) {
  paste0(".smelt-", hash(charToRaw(enc2utf8(basename(folder)))), "-")
}

drafts_of <- function(folder) {
  found <- list.files(c(folder, dirname(folder)), "^[.]smelt-", all.files = TRUE, full.names = TRUE)
  is_inside <- dirname(found) == folder & grepl("^[.]smelt-[0-9a-f]{32}-", basename(found))
  found <- found[is_inside | startsWith(basename(found), draft_prefix(folder))]
  holds_only_parts <- function(draft) all(is_part_name(sub("^old-", "", folder_entries(draft))))
  Filter(holds_only_parts, found[dir.exists(found)])
}

# Also clears the drafts that killed processes left.
create_draft <- function(folder) {
  remove_folder(drafts_of(folder))
  draft <- tempfile(draft_prefix(folder), if (dir.exists(folder)) folder else dirname(folder))
  if (!dir.create(draft, showWarnings = FALSE)) {
    stop_argument("Can't write to {.file {dirname(draft)}}.", arg = "path")
  }
  draft
}

remove_folder <- function(folder) {
  # By default, a `*` in a name would match other folders.
  unlink(folder, recursive = TRUE, expand = FALSE)
}

# Puts the draft's `parts` in the place of the `old` ones, or leaves `folder` as it was.
publish_draft <- function(draft, parts, folder, old) {
  from <- draft
  to <- folder
  if (dir.exists(folder)) {
    from <- c(file.path(folder, old), file.path(draft, parts))
    to <- c(file.path(draft, paste0("old-", old, recycle0 = TRUE)), file.path(folder, parts))
  }
  is_complete <- all(file.exists(file.path(draft, parts)))
  for (index in seq_along(from)) {
    if (!is_complete || !suppressWarnings(file.rename(from[index], to[index]))) {
      moved <- rev(seq_len(index - 1))
      file.rename(to[moved], from[moved])
      stop_argument("Can't move the result to {.file {folder}}.", arg = "path")
    }
  }
}
