/* A multigrid solve in a stage of its own. With an argument, the program starts PETSc's log late. */
#include <petscksp.h>

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscBool is_logging;
  PetscCall(PetscLogIsActive(&is_logging));
  PetscLogStage stage;
  PetscCall(PetscLogStageRegister("Solving", &stage));
  if (argc > 1) PetscCall(PetscLogDefaultBegin());

  Mat a;
  Vec x, b;
  PetscInt size = 2000;
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, size, size, 3, NULL, &a));
  for (PetscInt row = 0; row < size; row++)
    for (PetscInt column = PetscMax(row - 1, 0); column < PetscMin(row + 2, size); column++)
      PetscCall(MatSetValue(a, row, column, row == column ? 2 : -1, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(a, &x, &b));
  PetscCall(VecSet(b, 1));

  KSP solver;
  PC preconditioner;
  PetscCall(KSPCreate(PETSC_COMM_SELF, &solver));
  PetscCall(KSPSetOperators(solver, a, a));
  PetscCall(KSPGetPC(solver, &preconditioner));
  PetscCall(PCSetType(preconditioner, PCGAMG));
  PetscCall(PetscLogStagePush(stage));
  for (int i = 0; i < 5; i++) PetscCall(KSPSolve(solver, b, x));
  PetscCall(PetscLogStagePop());

  printf("logging: %d\n", is_logging);
  if (argc > 1) PetscCall(PetscLogView(PETSC_VIEWER_STDOUT_WORLD));
  return PetscFinalize();
}
