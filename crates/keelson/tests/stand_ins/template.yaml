---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ${name} # a comment
  creationTimestamp: null
data:
  long: "aaaa bbbb cccc dddd eeee ffff gggg hhhh iiii jjjj kkkk llll mmmm nnnn oooo pppp qqqq rrrr"
  numbers: [1.0, 12345678901, 1.5e3, 0x10, "010", yes]
  text: |
    ${count + 1} ${count > 2 ? "many" : "few"} ${7 / 2} ${-count} ${!on} ${on && count * 2 == 6} $${literal} %%{literal}
    %{ if on }on%{ else }off%{ endif }
    %{ for index, item in split(",", list) ~}
    ${index}=${item}
    %{~ endfor }
    x  %{~ for key, value in { b = 1, a = 2 } } ${key}${value}%{ endfor }
    ${abs(-2)} ${base64decode(base64encode(secret))} ${ceil(1.2)} ${floor(1.8)} ${chomp("a\n")} ${coalesce("", "x")}
    ${jsonencode([compact(["a", ""]), concat([1], [2]), contains(["a"], "a"), distinct([1, 1]), element(["a", "b"], 3)])}
    ${jsonencode([flatten([[1], [[2]]]), keys({ b = 1, a = 2 }), values({ b = 1, a = 2 }), length("é"), length([1])])}
    ${jsonencode([lookup({ a = 1 }, "b", 2), merge({ a = 1 }, { a = "<" }), max(1, 2.5), min(1, 2), range(3), range(5, 1, -2)])}
    ${jsonencode([reverse([1, 2]), slice([1, 2, 3], 1, 2), sort(["b", "a"]), zipmap(["b"], [1]), jsondecode("{\"a\":1}").a])}
    ${format("%s %d %q %v%%", name, count, name, true)} ${indent(4, "a\nb")} ${join("-", tolist(["a", "b"]))} ${lower("A")}
    ${replace(list, ",", ";")} ${replace(list, "/(a),/", "$1$1")} ${sha256(name)} ${substr("abcdef", -3, 2)} ${title("a b-c")}
    ${tobool("true")} ${tonumber("1")} ${tostring(1)} ${trimspace(" a ")} ${upper(name)} ${[for it in ["a"] : upper(it)][0]}
    ${chomp(file("note.txt"))} ${filebase64("note.txt")}
--- # after a separator

# Only a comment.
---   
  
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: b, namespace: n1}
--- # before an object
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: "x:y"}
---
{}
---
