# Builds programs for the manycore sample, where there is a RISC-V compiler.

find_program(MAILWARP_RISCV_CC NAMES riscv64-unknown-elf-gcc riscv32-unknown-elf-gcc)

# mailwarp_add_guest(OUTPUT SOURCE [FLAG...])
function(mailwarp_add_guest output source)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  cmake_path(GET output PARENT_PATH destination)
  file(MAKE_DIRECTORY ${destination})
  add_custom_command(OUTPUT ${output}
    COMMAND ${MAILWARP_RISCV_CC} -march=rv32im -mabi=ilp32 -O2 -ffreestanding -nostdlib -Wall -Wextra
            $<$<BOOL:${MAILWARP_WERROR}>:-Werror> -I${folder} ${ARGN} ${source} -lgcc -o ${output}
    DEPENDS ${source} ${folder}/calls.h ${folder}/manycore.h ${folder}/workloads.h
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

# Defines `built_in_guests` in TARGET. The files are also left in guests/ of the build folder.
function(mailwarp_embed_guests target)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(workloads matrix collatz gcd sort crc hash tree parse mandelbrot)
  foreach(name ring life pipeline ${workloads})
    if(NOT MAILWARP_RISCV_CC)
      string(APPEND entries "{\"${name}\", {}}, ")
      continue()
    endif()
    set(elf ${PROJECT_BINARY_DIR}/guests/${name}.elf)
    if(name IN_LIST workloads)
      mailwarp_add_guest(${elf} ${folder}/work.c -DWORK=work_${name} -DTALKS=$<NOT:$<STREQUAL:${name},matrix>>)
    else()
      mailwarp_add_guest(${elf} ${folder}/${name}.c)
    endif()
    list(APPEND files ${elf})
    string(APPEND definitions
      "asm(R\"(.pushsection .rodata\nguest_${name}: .incbin \"${elf}\"\nguest_${name}_end:\n.popsection)\");\n"
      "extern \"C\" [[gnu::visibility(\"hidden\")]] const char guest_${name}[], guest_${name}_end[];\n")
    string(APPEND entries "{\"${name}\", {guest_${name}, guest_${name}_end}}, ")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/guests.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "manycore/manycore.hpp"
@definitions@
std::vector<samples::manycore::guest> samples::manycore::built_in_guests() { return {@entries@}; }
]])
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}")
  add_library(mailwarp_guests OBJECT ${source})
  set_target_properties(mailwarp_guests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(mailwarp_guests PRIVATE mailwarp_sample_files)
  target_link_libraries(${target} PRIVATE mailwarp_guests)
endfunction()
