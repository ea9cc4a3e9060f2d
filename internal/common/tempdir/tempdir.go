// Package tempdir says where temporary files go.
package tempdir

// Variable is the environment variable that names their folder, in the place of TMPDIR.
const Variable = "RENOIR_TMPDIR"
