penrose_room(helper
  USES base crypto db net privacy protocol schemes serving storage tokens)
# Its files are compiled as one.
set_target_properties(penrose_helper PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
