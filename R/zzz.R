# Puts every export and method under with_memory_errors(), so that none can be forgotten. R reads
# this file last, when the package is installed.
local({
  namespace <- topenv()
  path <- getNamespaceInfo(namespace, "path")
  declared <- parseNamespaceFile(basename(path), dirname(path))
  generics <- declared$S3methods[, 1]
  methods <- declared$S3methods[, 3]
  methods[is.na(methods)] <- paste(generics, declared$S3methods[, 2], sep = ".")[is.na(methods)]
  is_inner <- generics %in% c("$", "[[", setdiff(names(namespace), declared$exports))
  for (name in intersect(c(declared$exports, methods[!is_inner]), names(namespace))) {
    # A generic must dispatch from its own frame, and its methods are covered.
    if (!"UseMethod" %in% all.names(body(namespace[[name]]))) {
      body(namespace[[name]]) <- call("with_memory_errors", body(namespace[[name]]))
    }
  }
})
