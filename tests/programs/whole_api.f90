! The rest of TAU's Fortran API, with counts that are known.
program whole
  implicit none
  include 'Profile/TauFAPI.h'
  integer, save :: solve(2) = 0, step(2) = 0
  integer :: i, node
  call TAU_PROFILE_SET_NODE(2)
  call TAU_PROFILE_TIMER(solve, 'SOLVER>solve')
  do i = 1, 3
    if (i == 3) call TAU_DISABLE_GROUP_NAME('SOLVER')
    call TAU_PHASE_DYNAMIC_ITER(i, step, 'step')
    call TAU_PHASE_START(step)
    call TAU_PROFILE_START(solve)
    call TAU_PROFILE_PARAM1L('size', 8, 4)
    call TAU_TRIGGER_EVENT(dble(i), 'residual')
    call TAU_PROFILE_STOP(solve)
    call TAU_PHASE_STOP(step)
  end do
  call TAU_DISABLE_GROUP(TAU_USER)
  call TAU_START('hidden')
  call TAU_STOP('hidden')
  call TAU_PROFILE_SNAPSHOT('end')
  call TAU_PROFILE_GET_NODE(node)
  print '(i0)', node
end program
