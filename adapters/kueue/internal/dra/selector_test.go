package dra

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASelectorKeepsTheConditionsThatMustHold(t *testing.T) {
	gpu := []attribute{{"d/type", "gpu"}}
	for expression, want := range map[string]selector{
		``: {},
		"device.driver == 'd' &&\n device.attributes['d'].type == 'gpu'":                    {driver: "d", attributes: gpu},
		`((device.driver=="d")) && (device.attributes["d"]["type"] == "gpu")`:               {driver: "d", attributes: gpu},
		`device.driver == 'd' && device.capacity['d'].memory.compareTo(quantity('1')) >= 0`: {driver: "d", partial: true},
		`device.driver == 'd' && (device.attributes['d'].type == 'gpu' || true)`:            {driver: "d", partial: true},
		`device.driver == 'd' && device.attributes['d'].type == 'gpu' || true`:              {partial: true},
		`!(device.driver == 'd' && true)`:                                                   {partial: true},
		`device.driver == 'd' && true ? false : true`:                                       {partial: true},
		`)(`: {partial: true},
	} {
		var got selector
		got.narrow(expression)
		assert.Equal(t, want, got, expression)
	}
}
