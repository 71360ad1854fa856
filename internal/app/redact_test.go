package app

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARedactedRecipeHasNamesAndNoValues(t *testing.T) {
	for command, want := range map[string][2]string{
		`API_TOKEN=abc python app.py`:                        {`API_TOKEN=${API_TOKEN} python app.py`, "API_TOKEN"},
		`export A='x y' B="z w"; PORT=3000 serve`:            {`export A="${A}" B="${B}"; PORT=${PORT} serve`, "A B"},
		`sh -c 'DEBUG=1 serve'`:                              {`sh -c 'DEBUG=${DEBUG} serve'`, "DEBUG"},
		`serve ${MODE:-hunter2}`:                             {`serve ${MODE:-${MODE}}`, "MODE"},
		`serve --as given-value`:                             {`serve --as ${GIVEN}`, "GIVEN"},
		`X=repeated serve repeated`:                          {`X=${X} serve ${X}`, "X"},
		`serve --db postgres://me:pw@localhost/db`:           {`serve --db postgres://me:${APP_SECRET_1}@localhost/db`, "APP_SECRET_1"},
		`serve --api-key k1 --password=k2 --token k1`:        {`serve --api-key ${APP_SECRET_1} --password=${APP_SECRET_2} --token ${APP_SECRET_1}`, "APP_SECRET_1 APP_SECRET_2"},
		`curl -u me:pw -d 'user=me&password=pw'`:             {`curl -u me:${APP_SECRET_1} -d 'user=me&password=${APP_SECRET_1}'`, "APP_SECRET_1"},
		`curl -d '{"password": "a b"}'`:                      {`curl -d '{"password": "${APP_SECRET_1}"}'`, "APP_SECRET_1"},
		`curl -d "{\"password\":\"pw\"}"`:                    {`curl -d "{\"password\":\"${APP_SECRET_1}\"}"`, "APP_SECRET_1"},
		`echo Authorization: Bearer abcdefgh`:                {`echo Authorization: Bearer ${APP_SECRET_1}`, "APP_SECRET_1"},
		`echo "Cookie: session=abcdefgh"`:                    {`echo "Cookie: ${APP_SECRET_1}"`, "APP_SECRET_1"},
		`mysql -uroot -P3306 -ppw db; redis-cli -a pw ping`:  {`mysql -uroot -P3306 -p${APP_SECRET_1} db; redis-cli -a ${APP_SECRET_1} ping`, "APP_SECRET_1"},
		`python3 -c "add(password='pw')"`:                    {`python3 -c "add(password='${APP_SECRET_1}')"`, "APP_SECRET_1"},
		`A=$A login --password "$B" --token=${C} $D`:         {`A=$A login --password "$B" --token=${C} $D`, ""},
		`python3 -u -m uvicorn token_service:app --port=123`: {`python3 -u -m uvicorn token_service:app --port=123`, ""},
	} {
		r := Recipe{Seed: command, Start: command, Login: command}.Redacted([]string{"GIVEN=given-value", "SHORT=serve"})
		assert.Equal(t, Recipe{Seed: want[0], Start: want[0], Login: want[0], Env: r.Env}, r)
		assert.Equal(t, want[1], strings.Join(r.Env, " "), command)
		assert.Equal(t, r, r.Redacted(nil), "a recipe that is saved again stays the same")
	}
}
