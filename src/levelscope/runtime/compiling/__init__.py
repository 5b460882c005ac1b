"""How kernels are declared, compiled and cached. `docs/architecture.md` says what each file is for."""
