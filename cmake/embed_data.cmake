# Writes OUTPUT, a C++ file that holds each of FILES (relative to ROOT) as a string.
set(body "")
list(LENGTH FILES count)
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" text)
  string(REGEX REPLACE "^(data|src)/" "" path "${path}")
  string(APPEND body "    {\"${path}\"sv, R\"wavecast(${text})wavecast\"sv},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include <array>
#include \"text/embedded.hpp\"
namespace wavecast::internal {
using namespace std::string_view_literals;
static constexpr std::array<EmbeddedFile, ${count}> files = {{
${body}}};
std::span<const EmbeddedFile> embedded_files() { return files; }
}
")
