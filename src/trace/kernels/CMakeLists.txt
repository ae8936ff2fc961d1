penrose_room(kernels
  USES base
  PRIVATE ${IBERTY_LIBRARY} tomlplusplus::tomlplusplus
  TESTS_USE crypto)
penrose_embed(penrose_kernels penrose::trace DictionaryText ${CMAKE_CURRENT_SOURCE_DIR}/families.toml)
