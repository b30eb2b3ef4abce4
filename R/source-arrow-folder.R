# The folder that predictions go to. Only files that smelt wrote are ever replaced, and a folder
# that exists stays the same folder, with its permissions and the links to it.

# The absolute form of `path`.
output_folder <- function(path) {
  check_that(is_string(path) && nzchar(path), path, "the path of a folder for the result", "path")
  if (grepl("^[[:alpha:]][[:alnum:]+.-]+:/", path)) {
    path <- path_of_uri(path)
  }
  folder <- absolute_path(path)
  if (!dir.exists(folder) && (file.exists(folder) || is_link(folder))) {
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

# Resolves links and dots in as much of `path` as exists.
absolute_path <- function(path) {
  if (file.exists(path) || dirname(path) == path) {
    return(normalizePath(path, winslash = "/", mustWork = FALSE))
  }
  parent <- absolute_path(dirname(path))
  name <- basename(path)
  path <- switch(name, . = parent, .. = dirname(parent), file.path(parent, name))
  if (file.exists(path)) absolute_path(path) else path
}

is_within <- function(path, folder) {
  startsWith(paste0(path, "/"), sub("/?$", "/", folder))
}

is_link <- function(path) {
  !Sys.readlink(path) %in% c("", NA)
}

folder_entries <- function(folder) {
  list.files(folder, all.files = TRUE, no.. = TRUE)
}

# Refuses a `folder` that holds a Dataset's `files`, or that would become a part of that Dataset.
check_apart_from <- function(files, folder) {
  # Arrow follows links, so a file counts both where it is listed and where it lies.
  listed <- file.path(normalizePath(dirname(files), "/", FALSE), basename(files))
  if (any(is_within(c(listed, normalizePath(files, "/", FALSE)), folder))) {
    stop_argument(
      c("{.file {folder}} holds the data that are being read.", i = "Write to another folder."),
      arg = "path"
    )
  }
  root <- dataset_root(listed)
  if (is_within(folder, root) && holds_only(root, listed, folder)) {
    stop_argument(
      c(
        "{.file {folder}} lies inside {.file {root}}, the folder of the data that are being read.",
        i = "The result would become a part of those data. Write to a folder outside it."
      ),
      arg = "path"
    )
  }
}

# A Dataset does not say which folder it was opened from. This is the nearest one that holds all its
# `files`, and is not a partition such as "year=2024" or "2024".
dataset_root <- function(files) {
  is_partition <- function(folder) matches("=|^[0-9][-0-9]*$", basename(folder))
  root <- dirname(files[1])
  while (root != dirname(root) && (!all(is_within(files, root)) || is_partition(root))) {
    root <- dirname(root)
  }
  root
}

# Whether opening `root` would give these `files`, and then also those in `folder`. If it holds
# others, the Dataset was opened by its files' names, as a lone file in R's own folders is.
holds_only <- function(root, files, folder) {
  below <- function(paths) substring(paths, nchar(sub("/?$", "/", root)) + 1)
  is_lone <- length(files) == 1 && root %in% c(absolute_path(tempdir()), absolute_path("."))
  is_hidden <- matches("(^|/)[._]", below(folder))
  visible <- grep("^_", list.files(root), value = TRUE, invert = TRUE, useBytes = TRUE)
  !is_lone && !is_hidden && all(visible %in% sub("/.*", "", below(c(files, folder))))
}

# Readers of a result would also read any folder below it.
check_outside_results <- function(folder) {
  while (folder != dirname(folder)) {
    folder <- dirname(folder)
    first <- file.path(folder, part_name(0))
    if (file.exists(first) && is_own_part(first)) {
      stop_argument(
        c("{.arg path} lies inside {.file {folder}}, an earlier result.", i = "Write outside it."),
        arg = "path"
      )
    }
  }
}

# The names of the earlier results in `folder`. It is an error if the folder holds anything else.
replaceable_parts <- function(folder, overwrite) {
  held <- setdiff(folder_entries(folder), basename(drafts_of(folder)))
  foreign <- held[!vapply(file.path(folder, held), is_own_part, TRUE)]
  if (length(foreign) > 0) {
    stop_argument(
      c(
        "{.file {folder}} holds {.file {foreign}}, which smelt did not write there, or which
        {?has/have} changed since.",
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

# Each file has this just before its footer, where readers don't look. Arrow would copy metadata
# into the files that users derive from ours, but no program that writes Parquet keeps these bytes.
part_seal <- function(file) {
  charToRaw(paste("written by smelt as", basename(file)))
}

# The file's footer, and so many bytes `before` it. The last 8 bytes give the size of the rest.
parquet_tail <- function(file, before = 0) {
  input <- arrow::ReadableFile$create(file)
  on.exit(input$close())
  size <- input$GetSize()
  last <- function(count) {
    if (isTRUE(count >= 8 && count <= size)) input$ReadAt(size - count, count)$data()
  }
  last(before + 8 + readBin(c(last(8), raw()), "integer", size = 4, endian = "little"))
}

# The footer is repeated after the seal, so the file is only ever appended to.
seal_part <- function(file) {
  bytes <- c(part_seal(file), parquet_tail(file))
  output <- file(file, "ab")
  on.exit(close(output))
  writeBin(bytes, output)
}

is_own_part <- function(file) {
  seal <- part_seal(file)
  is_part_name(basename(file)) && !is_link(file) && !dir.exists(file) &&
    identical(utils::head(parquet_tail(file, length(seal)), length(seal)), seal)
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
  dir.create(dirname(folder), showWarnings = FALSE, recursive = TRUE)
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
