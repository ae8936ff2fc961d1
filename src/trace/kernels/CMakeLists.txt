penrose_room(kernels
  USES base
  PRIVATE ${IBERTY_LIBRARY})
