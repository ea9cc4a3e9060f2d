package connector

import (
	"reflect"
	"slices"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

type registered struct{ N int }

func (*registered) Open(Replica) (Reader, error) { return nil, nil }

type unregistered struct{ registered }

func TestAPointerTravelsWithItsPackage(t *testing.T) {
	Register(new(registered))
	data, packages, err := codec.EncodeRegistered[Input](&registered{7})
	if want := []string{reflect.TypeFor[registered]().PkgPath()}; err != nil || !slices.Equal(packages, want) {
		t.Fatalf("it needs %q: %v", packages, err)
	}
	got, err := codec.DecodeRegistered[Input](data)
	if err != nil || !reflect.DeepEqual(got, &registered{7}) {
		t.Errorf("it arrives as %#v: %v", got, err)
	}
	if _, _, err := codec.EncodeRegistered[Input](new(unregistered)); err == nil {
		t.Error("a type that is not registered travels")
	}
}
