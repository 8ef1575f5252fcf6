# The conda package, for packaging/make-packages, which sets the variables.
package:
  name: inquest
  version: ${{ env.get("version") }}

build:
  script: cp -r "${{ env.get('tree') }}"/. "$PREFIX"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.17

about:
  summary: ${{ env.get("summary") }}
  description: ${{ env.get("description") }}
