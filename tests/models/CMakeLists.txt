# Each model must hold, and must fail without each step that a macro WITHOUT_... removes. They check the protocols'
# logic with sequentially consistent memory; the memory orders are the sanitizers' and the card's to test.
find_program(MAILWARP_SPIN spin)

foreach(model credit inbox leave pool)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/${model}.pml)
  add_test(NAME models.${model}
    COMMAND ${CMAKE_COMMAND} -DSPIN=${MAILWARP_SPIN} -DMODEL=${path} -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
  set_tests_properties(models.${model} PROPERTIES LABELS models SKIP_REGULAR_EXPRESSION "Skipped:" TIMEOUT 240)
endforeach()
