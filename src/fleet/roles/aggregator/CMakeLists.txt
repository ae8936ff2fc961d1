penrose_room(aggregator
  USES base crypto db net ohttp privacy profile protocol schemes serving storage tokens)
# Its files are compiled as one.
set_target_properties(penrose_aggregator PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
