// A module whose DWARF is in a file of its own.
int named(int number) {
  return number + 1;
}
