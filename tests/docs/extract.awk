# Turns the ```cpp blocks of Markdown pages into one translation unit.
#
# A block's types and functions go into a namespace inside that of the page's previous block, and its
# statements into a scope inside that of the previous block's. So a block sees all above it on its
# page, and may use a name again. What no block declares comes from surroundings.hpp.

function place() { return "#line " FNR " \"" FILENAME "\"\n" }

function end_page() {
  if (blocks > 0) {
    body = body "namespace page_" (++pages) " {\n" declarations "void statements() {\n" statements
    for (i = 0; i < blocks; ++i) body = body "}}"
    body = body "}}\n"
  }
  blocks = 0
  declarations = statements = ""
}

function starts_declaration() {
  if ($0 ~ /^(struct|class|enum|template|namespace|using|constexpr|inline|extern)[ <]/) return 1
  return $0 ~ /^[A-Za-z][^=(]* [A-Za-z_0-9]+\(.*\)( try)? [{]/ && $0 !~ /[}]\);|\(\[/
}

FNR == 1 { end_page() }

/^```cpp$/ {
  in_block = 1
  is_skipped = depth = in_declaration = 0
  declarations = declarations "namespace block_" (++blocks) " {\n"
  statements = statements "{\n"
  ++total
  next
}
/^```/ { in_block = 0 }
/^#include <kinglet\/mpi.hpp>/ && in_block && !with_mpi { is_skipped = 1 }
!in_block || is_skipped { next }
/^#include/ { includes = includes $0 "\n"; next }

{
  if (depth == 0 && !in_declaration && starts_declaration()) {
    in_declaration = 1
    is_local_too = $0 ~ /^(using|constexpr [^(]*=)/  # so that statements see the latest above them
  }
  if (in_declaration) declarations = declarations place() $0 "\n"
  if (!in_declaration || is_local_too) statements = statements place() $0 "\n"
  code = $0
  sub(/ *\/\/.*/, "", code)
  depth += gsub(/[{(]/, "&", code) - gsub(/[})]/, "&", code)
  if (depth == 0 && code ~ /[;}]$/) in_declaration = 0
}

END {
  end_page()
  if (total == 0) print "#error There are no blocks of code"
  printf "%s#include \"surroundings.hpp\"\n%s", includes, body
}
